from rollbook.cli.launch import main

main()
