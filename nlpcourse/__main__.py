from nlpcourse.cli import main

main()
