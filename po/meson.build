# `./run pot` writes POTFILES from the tree, and then extracts the messages.
i18n.gettext(meson.project_name(), preset: 'glib')
