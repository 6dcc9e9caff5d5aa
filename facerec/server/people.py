"""The routes that show and correct a gallery's people."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.concurrency import run_in_threadpool

from facerec.blas import single_threaded_blas
from facerec.gallery import people_rows
from facerec.progress import Progress
from facerec.rows import Row
from facerec.server import parameters, replies
from facerec.server.jobs import STILL_WORKING, Job
from facerec.server.limits import MAX_UPLOAD_BYTES
from facerec.server.replies import Jpeg, picture, reply
from facerec.server.service import Service

_FACE_PIXELS = 256


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["People"], dependencies=[Depends(parameters.refuse_body)])
    gallery, checking = service.gallery, Job()

    @router.get("/status", response_model=replies.Status)
    def status() -> Response:
        """What the server offers, and a cheap way to notice that the gallery has changed."""
        return reply(
            {
                "revision": gallery.revision(),
                "collection": service.index is not None,
                "max_upload_bytes": MAX_UPLOAD_BYTES,
            }
        )

    @router.get("/people", response_model=list[replies.Person])
    def people() -> Response:
        """Everybody, by name."""
        return reply(people_rows(gallery.people()))

    @router.get("/faces", response_model=list[replies.EnrolledFace])
    def faces(query: Annotated[parameters.Whose, Query()]) -> Response:
        """One person's faces, or everyone's."""
        if query.name is None and not gallery.path.exists():
            return reply([])
        return reply([face.row() for face in gallery.faces(query.name)])

    @router.get("/faces/{face}/picture", response_class=Jpeg)
    def face_picture(face: int) -> Response:
        """An enrolled face."""
        return picture(gallery.crop(face), _FACE_PIXELS)

    @router.get("/check", response_model=list[replies.Finding], responses=STILL_WORKING)
    async def check() -> Response:
        """Verify the gallery, and list what looks mislabelled or enrolled twice."""
        revision = await run_in_threadpool(gallery.revision)

        def findings(progress: Progress) -> list[Row]:
            with single_threaded_blas:
                return gallery.check(progress=progress).rows() if revision else []

        return await checking.reply(revision, findings)

    @router.post("/rename", response_model=replies.Renamed)
    def rename(query: Annotated[parameters.Rename, Query()]) -> Response:
        """Change a person's name."""
        gallery.rename(query.name, query.to, merge=query.merge)
        return reply({"name": query.to})

    @router.post("/merge", response_model=replies.Moved)
    def merge(query: Annotated[parameters.Merge, Query()]) -> Response:
        """Give all of a person's faces to another, who must be enrolled."""
        return reply({"moved": gallery.merge(query.name, query.into)})

    @router.post("/move", response_model=replies.Moved)
    def move(query: Annotated[parameters.FacesTo, Query()]) -> Response:
        """Give faces to the person called `name`, who may be new."""
        return reply({"moved": gallery.move(query.face, query.name)})

    @router.post("/remove", response_model=replies.Removed)
    def remove(query: Annotated[parameters.Remove, Query()]) -> Response:
        """Forget a person, or only these faces of theirs. This cannot be undone."""
        return reply({"removed": gallery.remove(query.name, query.face or None)})

    return router
