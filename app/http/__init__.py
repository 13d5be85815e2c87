"""What every route shares: parsing, paging, errors and the OpenAPI document."""
