from mmdoc.cli import main

main()
