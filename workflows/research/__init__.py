"""Methods beside the main job. They import it, and it knows them only through `workflows.registry`."""
