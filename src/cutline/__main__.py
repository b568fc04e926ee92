from cutline.cli import as_process

as_process()
