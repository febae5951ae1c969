from glasstree.cli.app import main

main()
