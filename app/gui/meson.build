designer_sources = files('main.c')
