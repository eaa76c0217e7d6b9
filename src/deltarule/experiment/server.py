"""The web application: the page's own files, and calls that each need a secret."""

import json
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import segno
from jinja2 import Template
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from deltarule.errors import InputError
from deltarule.experiment.labels import check_label
from deltarule.experiment.overview import overview
from deltarule.experiment.roster import Roster
from deltarule.experiment.script import Row
from deltarule.experiment.session import Session
from deltarule.experiment.tabs import HeldElsewhere

PAGE = Path(__file__).with_name("page")
MAX_BODY_BYTES = 1024
HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
]


def build_app(roster: Roster, addresses: Sequence[str] = ()) -> Starlette:
    """`addresses` are those at which other devices reach the server."""
    # The page must speak the study's language before a link is known to be good.
    template = Template(PAGE.with_name("index.html").read_text(encoding="utf-8"), autoescape=True)
    page, refused = template.render(roster.settings), roster.settings["text"]["refused"]
    return Starlette(
        routes=[
            *_participants_calls(roster),
            *_experimenters_calls(roster, addresses),
            *(Route(path, lambda request: HTMLResponse(page)) for path in ("/", "/index.html")),
            Mount("/", StaticFiles(directory=PAGE)),
        ],
        exception_handlers={404: lambda request, error: PlainTextResponse(refused, 404)},
    )


def _participants_calls(roster: Roster) -> list[Route]:
    def session_of(label: str) -> Session:
        session = roster.find(label) if label else None
        if session is None:
            raise HTTPException(403, "This is not a participant's link.")
        return session

    def opening(label: str, tab: str, insist: bool = False) -> Row:
        session = session_of(label)
        session.holder.take(tab, insist or session.finished)
        return session.opening()

    def respond(label: str, tab: str, step: int, values: Row) -> Row:
        session = session_of(label)
        session.holder.keep(tab)
        return session.respond(step, values)

    def stay(label: str, tab: str, in_sight: bool) -> None:
        session_of(label).holder.keep(tab, in_sight)

    return [
        _call("open", roster, opening),
        _call("take", roster, partial(opening, insist=True)),
        _call("respond", roster, respond, step=int, values=dict),
        _call("stay", roster, stay, in_sight=bool),
    ]


def _experimenters_calls(roster: Roster, addresses: Sequence[str]) -> list[Route]:
    def call(name: str, action: Callable[..., Row | None], **fields: type) -> Route:
        def guarded(label: str, tab: str, **body: str) -> Row | None:
            if label:
                raise HTTPException(403, "This is not the experimenter's link.")
            return action(*(body[field].strip() for field in fields))

        return _call(name, roster, guarded, **fields)

    def assist(label: str) -> None:
        if (session := roster.find(check_label(label))) is None:
            raise InputError(f"{label} has not been added to this session.")
        session.assist()

    def qr_code(link: str) -> Row:
        return {"svg": segno.make_qr(link, error="m").svg_inline(omitsize=True, light="#fff")}

    return [
        call("overview", lambda: overview(roster) | {"addresses": addresses}),
        call("enrol", roster.enrol, participant=str, group=str),
        call("regroup", roster.regroup, participant=str, group=str),
        call("remove", lambda label: roster.remove(check_label(label)), participant=str),
        call("assist", assist, participant=str),
        call("qr", qr_code, link=str),
    ]


def _call(name: str, roster: Roster, action: Callable[..., Row | None], **fields: type) -> Route:
    """A route that takes a JSON object of exactly these fields from the holder of a secret."""

    async def endpoint(request: Request) -> Response:
        label = roster.holder_of(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if label is None:
            raise HTTPException(403, "This link is incomplete, or belongs to another study.")
        tab = request.headers.get("X-Tab", "")
        body = await _read_json(request)
        if not isinstance(body, dict) or {name: type(body[name]) for name in body} != fields:
            raise HTTPException(400, f"Send a JSON object with {', '.join(fields) or 'no fields'}.")
        try:
            return JSONResponse(await run_in_threadpool(action, label, tab, **body))
        except HeldElsewhere as error:
            raise HTTPException(409, "This session is open in another tab.") from error
        except InputError as error:
            raise HTTPException(400, str(error)) from error
        except OSError as error:
            logging.getLogger("deltarule").error(
                "Cannot save (%s). Free some disk space, or close any program that has the file "
                "open. The page waits, and nothing is lost.",
                error,
            )
            raise HTTPException(503, "The server cannot save.") from error

    return Route(f"/api/{name}", endpoint, methods=["POST"])


async def _read_json(request: Request) -> object:
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"A request may hold {MAX_BODY_BYTES} bytes at most.")
        return json.loads(body)
    except (ValueError, RecursionError, ClientDisconnect) as error:
        raise HTTPException(400, "The request is not JSON.") from error
