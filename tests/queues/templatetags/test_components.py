import pytest
from django.template import Context, Template
from django.template.loader import render_to_string


def draw(source, **values):
    return Template("{% load components charts %}" + source).render(Context(values))


@pytest.mark.parametrize(
    "source",
    [
        "{% page_header text lead=text parent=text %}{% endpage_header %}",
        "{% card text data_poll=text %}{{ text }}{% endcard %}",
        "{% badge text %}{% stat text text %}{% copy_button text %}{% tick 'keys' text text %}",
        "{% json_block text text %}{% code_block text text %}{% sparkline None|default:'' text %}",
    ],
)
def test_users_text_stays_text(source):
    html = draw(source, text='"><script>')
    assert "<script" not in html
    assert "&lt;script&gt;" in html


def test_the_pager_keeps_the_filters(rf):
    html = draw("{% pager 'b' %}", request=rf.get("/items?state=failed&cursor=a"))
    assert 'href="?state=failed"' in html
    assert 'href="?state=failed&amp;cursor=b"' in html
    assert not draw("{% pager None %}", request=rf.get("/items")).strip()


def test_progress_lays_its_parts_end_to_end_and_reads_them_out():
    html = draw("{% progress 2000 completed=1000 active=0 failed=500 %}")
    assert 'data-state="failed" x="50.0%" width="25.0%"' in html
    assert 'aria-label="1,000 completed, 500 failed of 2,000"' in html
    assert "<rect" not in draw("{% progress 0 completed=0 %}")


@pytest.mark.parametrize(
    ("path", "link"), [("/", "/"), ("/queues/7", "/queues"), ("/queue-control", "/queue-control")]
)
def test_the_sidebar_marks_one_current_page(rf, path, link):
    html = draw("{% sidebar %}", request=rf.get(path))
    assert html.count("aria-current") == 1
    assert f'href="{link}" aria-current' in html


@pytest.mark.parametrize("name", ["403", "403_csrf", "404", "500"])
def test_an_error_page_needs_no_request(name):
    assert "data-error-message" in render_to_string(f"{name}.html")
