"""Routes for the room's page and its scripts, styles and images."""

import html
from pathlib import Path, PurePosixPath

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from rollbook.projections import pages
from rollbook.projections.pages.checker import build_checker_csp, render_checker_page
from rollbook.web.rate_limit import RateLimiter, get_client_address

_STATIC_DIRECTORY = Path(__file__).parent / "static"
_SHARED_ASSET_DIRECTORY = Path(pages.__file__).parent
_MEDIA_TYPES = {
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}
"""The only file types that are served. The directories also hold Python and templates."""


def build_static_routes(home_page: str = "index.html") -> list[Route]:
    """Return routes for the page and its assets. They hold no campaign data, so need no token.

    The middleware adds `Cache-Control: no-store`, so no browser runs old scripts after an upgrade.
    """
    rate_limiter = RateLimiter(burst=4_000, per_second=400)
    home_html = (_STATIC_DIRECTORY / home_page).read_text(encoding="utf-8")

    async def serve_home(request: Request) -> Response:
        rate_limiter.consume_tokens(get_client_address(request))
        return HTMLResponse(home_html)

    async def serve_checker(request: Request) -> Response:
        rate_limiter.consume_tokens(get_client_address(request))
        return HTMLResponse(
            render_checker_page(), headers={"Content-Security-Policy": build_checker_csp()}
        )

    def route(url_prefix: str, directory: Path) -> Route:
        static_files = StaticFiles(directory=directory)

        async def endpoint(request: Request) -> Response:
            rate_limiter.consume_tokens(get_client_address(request))
            path = request.path_params["path"]
            media_type = _MEDIA_TYPES.get(PurePosixPath(path).suffix)
            if media_type is None:
                raise HTTPException(404)
            response = await static_files.get_response(path, request.scope)
            # Starlette's guess reads the Windows registry, which may map .js to text/plain.
            response.headers["Content-Type"] = media_type
            return response

        return Route(f"{url_prefix}/{{path:path}}", endpoint)

    asset_routes = [
        route("/static", _STATIC_DIRECTORY),
        # The room's scripts import the shared scripts by their relative path on disk, which a type
        # checker can follow. A browser resolves that path to this prefix.
        route("/projections/pages", _SHARED_ASSET_DIRECTORY),
    ]
    return [Route("/", serve_home), Route("/verify.html", serve_checker), *asset_routes]


def render_access_error_page(reason: str, status: int) -> Response:
    """Return the page that a browser gets when its request for a replay or a recap is refused."""
    page = (_STATIC_DIRECTORY / "access-error.html").read_text(encoding="utf-8")
    return HTMLResponse(page.replace("{message}", html.escape(reason)), status)
