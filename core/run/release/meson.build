core_sources += files('mr-release-content.c', 'mr-release.c', 'mr-releases.c')
