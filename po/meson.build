# Builds and installs the catalogs. `./run pot` extracts the messages.
i18n.gettext(meson.project_name())
