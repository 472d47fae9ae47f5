/* A server's URL as the fields of a form. Nothing here does I/O, and nothing is checked: a URL is
 * judged when it is stored and when it is opened. */
#pragma once

#include "drivers/mr-driver.h"

/* The fields that have a place of their own in //user@host:port/path. Any other is an option. */
#define MR_ADDRESS_USER ":user"
#define MR_ADDRESS_HOST ":host"
#define MR_ADDRESS_PORT ":port"
#define MR_ADDRESS_PATH ":path"

typedef struct
{
  const char *value;
  const char *title; /* untranslated */
} MrAddressChoice;

/* Tables of these, and of choices, end in one without a name or value. */
typedef struct
{
  const char *name;
  const char *title;              /* untranslated */
  const char *initial;            /* (nullable): its value in a new address */
  const MrAddressChoice *choices; /* (nullable); the value "" leaves the field out */
  /* (nullable), and it blocks. Returns: (transfer full): the values that this computer offers. */
  GStrv (*list) (void);
  gboolean is_file;
  gboolean is_for_tls;
} MrAddressField;

struct _MrAddressForm
{
  const MrAddressField *fields;
  /* (nullable): the address is Key=value;Key=value, and a first value without a key has this. */
  const char *first_key;
  const char *password_file; /* (nullable): where the client library looks for passwords */
};

typedef struct _MrAddress MrAddress;

/* @url may leave out the scheme of @driver, which has a form. With NULL, the fields have their
 * initial values. Options that the form lacks are kept. */
MrAddress *mr_address_new (const MrDriver *driver, const char *url);
void mr_address_free (MrAddress *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrAddress, mr_address_free)

/* Values are unescaped, and "" where there is none. */
const char *mr_address_get (const MrAddress *self, const char *field);
void mr_address_set (MrAddress *self, const char *field, const char *value);
const char *mr_address_get_password (const MrAddress *self);
void mr_address_set_password (MrAddress *self, const char *password);
/* Returns: (nullable): the password, unless it is absent or a ${VARIABLE}. */
const char *mr_address_get_secret (const MrAddress *self);

/* Returns: (transfer full): the URL. It holds the password only if that is a ${VARIABLE}. */
char *mr_address_dup_url (const MrAddress *self);
/* The database or data source, after which a connection can be named; or "". */
const char *mr_address_get_subject (const MrAddress *self);
