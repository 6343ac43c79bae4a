from queues.triggers import trigger


@trigger("repeat-secret")
def repeat_secret(run):
    """Puts the content's `secret` into everything that a run can produce."""
    secret = run.content["secret"]
    run.progress(secret)
    if run.content.get("fail"):
        raise ValueError(secret)
    return {"secret": secret}
