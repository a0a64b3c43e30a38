from jupyter_graphmode.backend.cpu.sparse_lines import line_at

STAND_INS = {"line_at": line_at}
