"""What the generated reply types have in common."""

from pydantic import BaseModel, ConfigDict


class Reply(BaseModel):
    """A field that a newer server adds is kept, as an attribute that holds its JSON value."""

    model_config = ConfigDict(extra="allow", defer_build=True)  # building on first use keeps the import quick

    def _repr_html_(self) -> str | None:
        from svmd.client.display import reply_html  # it imports the types that extend this one

        return reply_html(self)
