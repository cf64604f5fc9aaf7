from rulec.cli.main import main

main(prog_name="rulec")
