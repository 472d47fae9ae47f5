# These alone see GMime, and only its headers: mr-gmime.c loads the library when it is needed.
mail_sources = files(
  'mr-mail-store.c',
  'mr-mail.c',
  'mr-message.c',
)
