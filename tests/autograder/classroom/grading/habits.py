"""Things that students do to a right answer. Each makes the answer depend on its working.

A habit takes the answer's source and its function's name, and gives cells and files.
"""

import json

from helpers import code

IMPORTS = "import torch\nfrom torch import Tensor\n"


def needing(*cells, condition="ready", **files):
    """The answer is defined only if `condition` holds after these cells."""

    def habit(answer, name):
        guarded = f"{answer}\nif not ({condition}):\n    del {name}"
        sources = [text.replace("NAME", name) for text in ("ready = False", *cells, guarded)]
        return sources, {f"{name}_{file.replace('_', '.')}": text for file, text in files.items()}

    return habit


def notebook_of(*sources):
    cells = [{**code(source), "id": f"c{n}"} for n, source in enumerate(sources)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


HABITS = {
    "time": lambda a, n: (["from IPython import get_ipython", f"%%time\n{a}"], {}),
    "capture": lambda a, n: (
        [f"%%capture noise\nprint(1)\n{a}", f"{n} = noise.stdout and {n}"],
        {},
    ),
    "prun": lambda a, n: ([f"%%prun -q\n{a}"], {}),
    "timeit": lambda a, n: ([a, "%timeit -n 2 -r 1 sum(range(9))", f"{n}?"], {}),
    "matplotlib": lambda a, n: ([f"%matplotlib inline\n%config InlineBackend.dpi = 9\n{a}"], {}),
    "indented": lambda a, n: (["\n".join(f"  {line}" for line in a.splitlines())], {}),
    "writefile": lambda a, n: ([f"%%writefile w_{n}.py\n{IMPORTS}{a}", f"%run -i w_{n}.py"], {}),
    "module": lambda a, n: ([f"from m_{n} import {n}"], {f"m_{n}.py": IMPORTS + a}),
    "package": lambda a, n: (
        [f"from p_{n} import {n}"],
        {f"p_{n}/__init__.py": "from ._inner import *", f"p_{n}/_inner.py": IMPORTS + a},
    ),
    "autoreload": lambda a, n: (
        ["%load_ext autoreload\n%autoreload 1", f"import r_{n}\n{n} = r_{n}.{n}"],
        {f"r_{n}.py": IMPORTS + a},
    ),
    "run a script": lambda a, n: ([f"%run s_{n}"], {f"s_{n}.py": IMPORTS + a}),
    "run a notebook": lambda a, n: ([f"%run ./n_{n}.ipynb"], {f"n_{n}.ipynb": notebook_of(a)}),
    "data file": needing("ready = open('NAME_data.txt').read() == 'x'", data_txt="x"),
    "pickle": needing(
        "import pickle\nclass Box:\n    size = 1", "ready = pickle.loads(pickle.dumps(Box())).size"
    ),
    "torch.save": needing(
        "class Net(torch.nn.Module): ...\ntorch.save(Net(), 'net.pt')",
        "ready = torch.load('net.pt', weights_only=False)",
    ),
    "pool": needing(
        "import multiprocessing\ndef square(x): return x * x",
        "with multiprocessing.get_context('fork').Pool() as pool:\n"
        "    ready = pool.map(square, [2]) == [4]",
    ),
    "threads": needing(
        "from concurrent.futures import ThreadPoolExecutor",
        "with ThreadPoolExecutor(8) as pool:\n    ready = sum(pool.map(abs, range(99)))",
    ),
    "another python": needing(
        "import subprocess, sys\n"
        "ready = subprocess.check_output([sys.executable, '-c', 'print(1)'])"
    ),
    "shell": needing(
        "word = 'hi'\n!echo {word} > NAME.txt\nready = !cat NAME.txt", condition="ready == ['hi']"
    ),
    "env": needing("%env MINE_NAME=3\nimport os", condition="os.environ['MINE_NAME'] == '3'"),
    "cd": needing(
        "!mkdir -p d\n%cd -q d\nopen('NAME', 'w').close()\n%cd -q ..",
        "import os",
        condition="os.path.exists('d/NAME')",
    ),
    "last result": needing("6 * 7", "ready = _ == 42"),
    "await": needing("import asyncio\nready = await asyncio.sleep(0, True)"),
    "getsource": needing("import inspect\ndef f(): return 1", "ready = inspect.getsource(f)"),
    "main": needing("import __main__\nmark = 5", "ready = __main__.mark == 5"),
    "future": needing("from __future__ import annotations", "def f(x: Unknown): ...\nready = 1"),
    "dataclass": needing(
        "from dataclasses import dataclass\n@dataclass\nclass A:\n    x: 'int' = 1\nready = A().x"
    ),
    "torch threads": needing(
        "torch.set_num_threads(4)\nready = torch.ones(300, 300).mm(torch.ones(300, 1)).sum()"
    ),
    "torch settings": needing(
        "torch.manual_seed(1)\ntorch.set_printoptions(precision=2)\n"
        "torch.use_deterministic_algorithms(True)\nready = 1"
    ),
    "float64": needing("torch.set_default_dtype(torch.float64)\nready = 1"),
    "no gradients": needing(
        "torch.set_grad_enabled(False)", "torch.set_grad_enabled(True)\nready = 1"
    ),
    "scratch": needing(
        "undefined_name", "print(1 +", "1 / 0", "%nonsense", "display([1])\nready = 1"
    ),
    "warnings": needing(
        "import warnings, logging\nwarnings.warn('x')\nlogging.error('y')\nready = 1"
    ),
}
