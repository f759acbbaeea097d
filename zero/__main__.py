from zero.cli.app import main

main()
