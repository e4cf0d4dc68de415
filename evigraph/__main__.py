from evigraph.cli import main

main()
