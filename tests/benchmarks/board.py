"""A company run at two sizes: what an item costs, and how long its pages take."""

from statistics import median

from tests.benchmarks.comparison import cpu_figures, medians
from tests.benchmarks.pages import Browser
from tests.benchmarks.rounds import time_round
from tests.benchmarks.workloads import BOARDS

PAGES = {"session page, ms": "sessions/{session}/", "board page, ms": "runs/{run}/board/"}
LOADS = 5


def measure_boards(model, opc, options):
    """Yields each size with its figures."""
    opc.organize()
    browser = Browser(opc.server.url)
    browser.sign_in()
    time_round(model, opc, BOARDS[0].times(options.size).warm_up())
    for board in (board.times(options.size) for board in BOARDS):
        yield board.size, medians([_figures(model, opc, board, browser) for _ in range(options.repeats)])


def _figures(model, opc, board, browser):
    timing = time_round(model, opc, board)
    figures = {"ms an item": timing.seconds * 1000 / board.size, **cpu_figures(timing, board.size, "an item")}
    for column, path in PAGES.items():
        page = path.format(session=opc.sessions[0], run=opc.runs[0])
        figures[column] = median(browser.seconds(page) for _ in range(LOADS)) * 1000
    return figures
