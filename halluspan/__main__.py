from halluspan.cli.main import main

main()
