"""The Python API as MCP tools, so that a coding agent can drive a run and be its model."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

import evigraph
from evigraph.runs.run import node_views
from evigraph_events.errors import EviGraphError, InputError

_INSTRUCTIONS = """\
EviGraph turns a research goal into a paper whose every number traces to an execution. Start with \
`run`. While the status is "waiting", you are its model: `answer` each pending request with JSON \
that fits its schema, then `resume`. A request whose role is "approval" is the user's to decide. \
While it is "running", call `status`. At "ready", read paper.md in the run's folder. At \
"incomplete" there is no paper: tell the user the reason. If `run` says that a plan needs \
confirmation, show the plan to the user, and `run` its task file only if they agree."""

_WAIT = 40.0
_MOST_ROWS = 1000

Folder = Annotated[str, Field(description="The run's folder.")]
Wait = Annotated[float, Field(ge=0, le=3600, description="Seconds to wait for the run to stop.")]
Budget = Annotated[
    dict[str, float | None] | None,
    Field(description="Limits: usd, model_calls, tokens, cells, cell_seconds, repairs, retries."),
]
Json = dict[str, Any]

# A run can outlast a client's patience with one call, so each has a thread.
_running: dict[Path, Future[None]] = {}
_lock = threading.Lock()
# The user decides this in starting the server, so no tool has it as an argument.
_unsandboxed = False


def run(
    task: Annotated[str, Field(description="A goal in words, or the path of a task file.")],
    out: Annotated[str, Field(description="A new folder for the run.")],
    model: Annotated[
        str, Field(description="external is you; or none, or a model's name.")
    ] = "external",
    data: Annotated[str | None, Field(description="A table to study.")] = None,
    target: Annotated[str | None, Field(description="The table's column to predict.")] = None,
    group: Annotated[
        str | None, Field(description="The column whose rows stay on one side, or none.")
    ] = None,
    bib: Annotated[str | None, Field(description="BibTeX: the only literature to use.")] = None,
    ray: Annotated[str, Field(description="local, off, or a cluster's address.")] = "local",
    offline: Annotated[bool, Field(description="No literature service and no download.")] = False,
    budget: Budget = None,
    approve: Annotated[bool, Field(description="Ask for approval before full scale.")] = False,
    wait_seconds: Wait = _WAIT,
) -> Json:
    """Start a run. Returns what `status` does."""
    start = functools.partial(
        evigraph.run,
        task,
        out=out,
        model=model,
        data=data,
        target=target,
        group=group,
        bib=bib,
        ray=ray,
        offline=offline,
        budget=budget,
        approve=approve,
        unsandboxed=_unsandboxed,
    )
    _in_background(out, start)
    return status(out, wait_seconds)


def resume(
    run: Folder,
    feedback: Annotated[str | None, Field(description="Reopens a finished run.")] = None,
    add: Annotated[str | None, Field(description="A file of further `experiments`.")] = None,
    seeds: Annotated[int | None, Field(description="Seeds in all for the open verdicts.")] = None,
    model: str | None = None,
    budget: Budget = None,
    wait_seconds: Wait = _WAIT,
) -> Json:
    """Go on after answers, an interruption or a spent budget. Returns what `status` does."""
    resuming = functools.partial(
        evigraph.resume,
        run,
        feedback=feedback,
        add=add,
        seeds=seeds,
        model=model,
        budget=budget,
        unsandboxed=_unsandboxed or None,
    )
    _in_background(run, resuming)
    return status(run, wait_seconds)


def status(run: Folder, wait_seconds: Wait = _WAIT) -> Json:
    """What happened in a run, why it stopped, and the requests that it waits for."""
    folder = Path(run).resolve()
    if (work := _running.get(folder)) and wait([work], wait_seconds).done:
        with _lock:
            if _running.get(folder) is work:
                del _running[folder]
        work.result()
    elif work:
        # Its thread holds the run from before the log's first event until after its last.
        summary: Json = {"run": run}
        with suppress(EviGraphError):
            summary = msgspec.structs.asdict(evigraph.status(run))
        return summary | {"status": "running", "reason": "", "pending": []}
    summary = msgspec.structs.asdict(evigraph.status(run))
    return summary | {"pending": evigraph.pending(run) if summary["status"] == "waiting" else []}


def pending(run: Folder) -> Json:
    """The requests that can be answered now, each with its prompt and its reply's schema."""
    return {"pending": evigraph.pending(run)}


def answer(
    run: Folder,
    id: str,
    reply: Json | str,
    files: Annotated[tuple[str, ...], Field(description="Paths, for the reply's `files`.")] = (),
) -> Json:
    """Check and record the reply to a request. When none is left unanswered, call `resume`."""
    return {"unanswered": [question.id for question in evigraph.answer(run, id, reply, files)]}


def sql(run: Folder, query: str) -> Json:
    """One DuckDB SELECT over the tables events, results, nodes, edges and model_calls."""
    rows = evigraph.sql(run, query)
    if len(rows) > _MOST_ROWS:
        raise InputError(f"the result has {len(rows):,} rows; aggregate, or LIMIT {_MOST_ROWS}")
    return {"rows": rows}


def graph(run: Folder, at: int | None = None) -> Json:
    """The evidence graph, now or after event number `at`."""
    evidence = evigraph.graph(run, at=at)
    return {"nodes": node_views(evidence), "edges": evidence.edges}


def audit(
    paper: Annotated[str, Field(description="A Markdown, LaTeX or PDF file.")],
    results: Annotated[str | list[str], Field(description="Result files, runs, or folders.")],
    bib: Annotated[str | None, Field(description="The works that may be cited.")] = None,
    aliases: Annotated[
        dict[str, str] | None, Field(description="From the paper's names to the results'.")
    ] = None,
    model: Annotated[
        str | None,
        Field(
            description="Binds the sentences. external is you: `answer` each of `pending`, with "
            "`requests` as the run, then call again."
        ),
    ] = None,
    bindings: Annotated[str | None, Field(description="Default: beside the paper.")] = None,
    strict: Annotated[bool, Field(description="Also fail on what is unchecked.")] = False,
    fix: Annotated[bool, Field(description="Rewrite stale numbers in the paper.")] = False,
) -> Json:
    """Check any paper's numbers, comparisons and citations against its results."""
    report = evigraph.audit(
        paper,
        results,
        bib=bib,
        aliases=aliases,
        model=model,
        bindings=bindings,
        strict=strict,
        fix=fix,
    )
    return msgspec.structs.asdict(report)


def serve(*, unsandboxed: bool = False) -> None:
    """Serve on stdio until the client goes. A run that is cut off by that can be resumed."""
    global _unsandboxed
    _unsandboxed = unsandboxed
    server = MCPServer(
        "evigraph", instructions=_INSTRUCTIONS, version=evigraph.__version__, log_level="WARNING"
    )
    readers = (status, pending, sql, graph)
    for verb in (run, resume, answer, audit, *readers):
        server.add_tool(_as_tool(verb), annotations=ToolAnnotations(read_only_hint=verb in readers))
    server.run("stdio")


def _as_tool(verb: Callable[..., Json]) -> Callable[..., Any]:
    @functools.wraps(verb)
    def tool(**arguments: object) -> Any:
        try:
            return msgspec.json.decode(msgspec.json.encode(verb(**arguments), enc_hook=str))
        except EviGraphError as error:
            raise ToolError(str(error)) from None

    return tool


def _in_background(folder: str, verb: Callable[[], object]) -> None:
    work = Future[None]()

    def perform() -> None:
        try:
            verb()
            work.set_result(None)
        except BaseException as error:  # noqa: BLE001  # `status` raises it.
            work.set_exception(error)

    with _lock:
        path = Path(folder).resolve()
        if path in _running and not _running[path].done():
            raise InputError(f"{folder} is still running; call `status` to wait for it")
        _running[path] = work
    threading.Thread(target=perform, daemon=True).start()
