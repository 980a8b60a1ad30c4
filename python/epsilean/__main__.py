from epsilean.cli.app import main

main()
