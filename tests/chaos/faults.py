"""What goes wrong. Each fault repairs itself, and faults overlap unless they have the same target."""

import shutil
import signal
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import groupby
from random import Random

import psutil

from tests.harness import wait_until

# Some freezes end before the stall interval of 3 s, and most after it.
FREEZE_SECONDS = (2, 8)
OUTAGE_SECONDS = (0.5, 4)


class Faults:
    def __init__(self, cluster, witness):
        self.cluster, self.stack, self.witness = cluster, cluster.stack, witness
        self.done = Counter()
        self.worker_thaws = []
        self.history = []

    def inject(self, random, count, every, items):
        """Deals from a shuffled deck, so that even a short run meets most kinds.

        It goes on past `count`, up to twice that, until `items` have reached the witness.
        """
        deck, running = [], {}
        with ExitStack() as cleanup:
            pool = ThreadPoolExecutor(32)
            cleanup.callback(pool.shutdown, cancel_futures=True)
            for dealt in range(2 * count):
                if dealt >= count and len(self.witness.runs) >= items:
                    break
                if not deck:
                    deck = random.sample(self._deck(), len(self._deck()))
                name, target, fault = deck.pop()
                self.done[name] += 1
                own = Random(random.random())
                running[target] = pool.submit(self._after, running.get(target), name, target, fault, own)
                time.sleep(every)
                for over in filter(Future.done, running.values()):
                    over.result()
            for last in running.values():
                last.result()

    def restart_in_turn(self):
        """One process of each kind at a time."""
        kinds = [list(nodes) for _, nodes in groupby(self.cluster.nodes, lambda node: node.kind)]
        with ThreadPoolExecutor(len(kinds)) as pool:
            list(pool.map(self._restart_cleanly, kinds))

    def _restart_cleanly(self, nodes):
        for node in nodes:
            wait_until(node.has_forked, node.name)
            began = time.time()
            assert node.process.stop() == 0, node.process.log
            self.history.append(f"{began:.2f} to {time.time():.2f}: stop ({node.name})")
            node.start()
            wait_until(node.has_forked, node.name)
            self.done[f"restart {node.kind} cleanly"] += 1

    def _after(self, earlier, name, target, fault, random):
        if earlier:
            earlier.result()
        began = time.time()
        fault(random)
        self.history.append(f"{began:.2f} to {time.time():.2f}: {name} ({target})")

    def _deck(self):
        deck = []
        for node in self.cluster.nodes:
            deck += [
                (f"kill {node.kind}", node.name, partial(self._kill, node)),
                (f"kill a child of {node.kind}", node.name, partial(self._kill_child, node)),
                (f"freeze {node.kind}", node.name, partial(self._freeze, node)),
            ]
        for who in self.witness.trouble:
            deck += [(f"{who} {how}", who, partial(self._trouble, who, how)) for how in ("fail", "hang")]
        deck.append(("empty the broker", "broker", self._empty_broker))
        deck.append(("stop the broker", "broker", self._stop_broker))
        if self.stack.postgres:
            deck.append(("restart the database", "database", partial(self._stop_database, signal.SIGINT)))
            deck.append(("crash the database", "database", partial(self._stop_database, signal.SIGQUIT)))
        return deck

    def _kill(self, node, random):
        wait_until(node.has_forked, node.name)
        node.process.kill()
        time.sleep(random.random())
        node.start()

    def _kill_child(self, node, random):
        """Only the product repairs this one."""
        children = wait_until(lambda: node.has_forked() and node.process.family()[1:], node.name)
        with suppress(psutil.NoSuchProcess):
            random.choice(children).kill()

    def _freeze(self, node, random):
        wait_until(node.has_forked, node.name)
        node.process.freeze()
        time.sleep(random.uniform(*FREEZE_SECONDS))
        began = time.time()
        node.process.thaw()
        if node.kind == "worker":
            self.worker_thaws.append((began, time.time()))

    def _trouble(self, who, how, random):
        self.witness.trouble[who] = how
        time.sleep(random.uniform(*OUTAGE_SECONDS))
        self.witness.trouble[who] = None

    def _empty_broker(self, random):
        if self.stack.redis:
            with self.stack.redis.client() as client:
                client.flushall()
        else:
            shutil.rmtree(self.stack.data_dir / "broker", ignore_errors=True)

    def _stop_broker(self, random):
        """The embedded broker has no process, so it loses its folder again and again."""
        over = threading.Event()
        threading.Timer(random.uniform(*OUTAGE_SECONDS), over.set).start()
        if self.stack.redis:
            self.stack.redis.stop()
            over.wait()
            self.stack.redis.start()
        while not over.wait(0.005):
            self._empty_broker(random)

    def _stop_database(self, how, random):
        self.stack.postgres.process.send_signal(how)
        self.stack.postgres.process.wait()
        time.sleep(random.uniform(*OUTAGE_SECONDS))
        self.stack.postgres.start()
