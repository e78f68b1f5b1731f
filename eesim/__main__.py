from eesim.cli.app import app

app(prog_name="eesim")
