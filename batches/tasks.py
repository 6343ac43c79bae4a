from batches import upkeep
from queues.upkeep import duties

duties.discover(upkeep)
