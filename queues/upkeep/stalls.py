from queues.engine import stalls
from queues.upkeep.duties import quick


@quick()
def recover_stalls() -> None:
    stalls.recover(stalls.beat())
