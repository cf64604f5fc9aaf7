from rulec.cli.main import run

run()
