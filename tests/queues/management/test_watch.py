import os

from tests.harness import wait_until


def test_editing_one_file_fifty_times_gives_one_run(stack, tmp_path):
    queue = stack.api.post("/queues", {"name": "Watched", "triggerId": "echo"})["code"]
    watcher = stack.start("watch", tmp_path, "--queue", queue)
    watcher.wait_for_log("Watching")

    def waiting():
        items = stack.api.get("/queue/items", queue=queue)["items"]
        return [(item["file_path"], item["action"], item["dest_path"]) for item in items]

    def version():
        return sum(item["version"] for item in stack.api.get(f"/queues/{queue}/items")["items"])

    report, moved = tmp_path / "report.txt", tmp_path / "final.txt"
    for edit in range(50):
        seen = version()
        report.write_text(f"draft {edit}")
        if edit % 10 == 9:
            wait_until(lambda seen=seen: version() > seen)
    (tmp_path / os.fsdecode(b"\xff")).touch()
    (tmp_path / ".report.txt.swp").touch()
    # A file renamed before its last edit is seen reads as a delete and an index, so wait for a later change.
    later = tmp_path / "later.txt"
    later.touch()
    wait_until(lambda: sorted(waiting()) == [(str(later), "index", None), (str(report), "index", None)])
    report.rename(moved)
    wait_until(lambda: (str(report), "move", str(moved)) in waiting())

    stack.api.post(f"/queues/{queue}/promote-jobs", {})
    wait_until(lambda: not waiting())
    assert stack.api.get(f"/queues/{queue}/counts")["completed"] == 2
    [item] = stack.api.get(f"/queues/{queue}/items", reference=str(report)[-128:])["items"]
    assert (item["state"], item["attempt"], item["result"]["dest_path"]) == ("completed", 1, str(moved))
    watcher.stop()
