from jupyter_graphmode.backend.cpu.lines import line_at

STAND_INS = {"line_at": line_at}
