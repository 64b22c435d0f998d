from ocperception.cli import main

main()
