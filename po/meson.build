# Builds and installs the catalogs. `./run pot` extracts the messages.
catalogs = i18n.gettext(meson.project_name())[0]
