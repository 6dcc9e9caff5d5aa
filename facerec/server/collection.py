"""The routes of an index. A photo is asked for by the id of a face in it, never by a path."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from facerec.collection import Index, IndexInfo
from facerec.errors import CollectionError, ErrorKind
from facerec.progress import Progress
from facerec.rows import Row
from facerec.server import parameters, replies
from facerec.server.enrolling import enrolment_reply
from facerec.server.jobs import STILL_WORKING, Job
from facerec.server.replies import Jpeg, picture, reply
from facerec.server.service import Service


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/collection", tags=["Collection"])
    gallery, grouping = service.gallery, Job()

    def index() -> Index:
        if service.index is None:
            raise CollectionError("the server was started without --index", ErrorKind.NOT_FOUND)
        return service.index

    @router.get("", response_model=IndexInfo)
    def collection() -> Response:
        """The index's size and settings."""
        return reply(index().info().row())

    @router.get("/groups", response_model=list[replies.Group], responses=STILL_WORKING)
    async def groups(query: Annotated[parameters.Groups, Query()]) -> Response:
        """The faces of the people whom the gallery does not know, largest group first."""

        def unnamed(progress: Progress) -> list[Row]:
            found = index().groups(gallery, limit=query.limit, progress=progress)
            return [{"faces": ids} for ids in found]

        revision = await run_in_threadpool(gallery.revision)
        return await grouping.reply((revision, query.limit), unnamed)

    @router.get("/find", response_model=list[replies.FoundFace])
    async def find(query: Annotated[parameters.Find, Query()]) -> Response:
        """The faces that get this person's name, best first."""

        def work() -> Response:
            found = index().find(service.snapshot(), **query.model_dump())
            return reply([{"face": face.id, **face.row()} for face in found])

        return await service.workers.run(work)

    @router.post("/enroll", response_model=replies.Enrolled)
    async def enroll_indexed(query: Annotated[parameters.FacesTo, Query()]) -> Response:
        """Enrol faces of the index, from their photos, as a person who may be new."""
        outcome = await service.workers.run(lambda: index().enroll(gallery, query.name, query.face))
        return enrolment_reply(service, outcome)

    @router.get("/faces/{face}/picture", response_class=Jpeg)
    def indexed_picture(face: int) -> Response:
        """A face's thumbnail."""
        return Jpeg(index().thumbnail(face))

    @router.get("/faces/{face}/photo", response_class=Jpeg)
    async def indexed_photo(face: int, query: Annotated[parameters.Size, Query()]) -> Response:
        """A face's whole photo, as an upright JPEG. The header `Photo-Size` has its full size."""
        return await service.workers.run(lambda: picture(index().photo(face), query.size))

    return router
