from isogloss.cli.main import main

main()
