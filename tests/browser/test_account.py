def test_a_user_made_on_the_command_line_signs_in_and_out(stack, page, sign_in):
    assert page.goto("/admin/").url.endswith("/admin/")
    assert stack.token.startswith("qc_")
    stack.run("users", "create", "account-viewer", "--password", "pw")
    stack.run("folders", "create", "Accounts/Inner")
    stack.run("roles", "grant", "account-viewer", "viewer", "Accounts")
    assert sign_in(stack, "account-viewer", "pw").goto("/admin/").status == 403
