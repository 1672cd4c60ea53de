#!/usr/bin/env bash
# Without a container engine, runs the Dockerfile's steps in a bare Debian root, and grades there.
# As root, with debootstrap: container.sh SCRATCH_FOLDER [FILE_OR_FOLDER_TO_SHARE...]
# Share whatever this machine's pip settings name, such as a certificate or a folder of wheels.
set -euo pipefail
clone=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1" && root=$(cd "$1" && pwd)/root && shift
[[ -e $root/etc/debian_version ]] || debootstrap --variant=minbase bookworm "$root" >/dev/null

# A new root, not a chroot, inside which Linux refuses to make a user namespace.
inside() {
    unshare --mount bash -euc 'root=$1 step=$2; shift 2
        mount --bind "$root" "$root"; mount -t proc proc "$root/proc"; mount --rbind /dev "$root/dev"
        cp -L --parents -r /etc/resolv.conf /etc/hosts "$@" "$root"
        cd "$root"; pivot_root . mnt; umount -l /mnt; cd /; exec sh -ec "$step"' - "$root" "$1" "${shared[@]}"
}
shared=("$@")
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
rm -rf "$root/opt/nlpcourse" "$root/work"
sed -e ':more; /\\$/ { N; s/\\\n//; b more }' "$clone/.devcontainer/Dockerfile" | while read -r word rest; do
    case $word in
    RUN) inside "$rest" </dev/null ;;
    COPY) mkdir "$root/opt/nlpcourse" && git -C "$clone" archive HEAD | tar -x -C "$root/opt/nlpcourse" ;;
    esac
done
inside 'cd /work && exec setpriv --reuid 1000 --regid 1000 --clear-groups --reset-env \
    env PATH=/opt/nlpcourse/.venv/bin:$PATH LANG=C.UTF-8 \
    sh -ec "nlpcourse demo && nlpcourse grade 01_parsing --course demo-class --force"'
