/* The half of reverse engineering that does I/O. */
#include "run/inspect/mr-reverse.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "plan/delta/mr-events-design.h"

#include <fnmatch.h>

void
mr_reversal_free (MrReversal *self)
{
  g_clear_pointer (&self->connection, mr_object_unref);
  g_ptr_array_unref (self->datastores);
  g_ptr_array_unref (self->gone);
  g_ptr_array_unref (self->failures);
  g_ptr_array_unref (self->warnings);
  g_free (self);
}

static MrSession *
open_session (const MrProject *project, const char *connection, const char *context,
              GCancellable *cancellable, GError **error)
{
  const MrObject *found = mr_project_find (project, MR_OBJECT_CONNECTION, connection, error);
  g_autoptr (MrLocation) location =
      found != NULL ? mr_location_new (project, found->name, context, error) : NULL;

  return location != NULL ? location->driver->open (location, MR_ACCESS_READ, cancellable, error)
                          : NULL;
}

static gboolean
is_glob (const char *text)
{
  return strpbrk (text, "*?[") != NULL;
}

static gboolean
is_generated (const MrDatastore *datastore)
{
  return mr_properties_get_boolean (datastore->object.properties, "generated");
}

static const char *
get_resource (gconstpointer datastore)
{
  return mr_datastore_get_resource (datastore);
}

/* Returns: (nullable): the one of @known that is the same table of a file with several. */
static const MrDatastore *
find_known_part (const GPtrArray *known, const MrDatastore *listed)
{
  for (guint i = 0; i < known->len; i++)
    if (g_str_equal (get_resource (known->pdata[i]), get_resource (listed))
        && g_strcmp0 (mr_object_get (known->pdata[i], "path"), mr_object_get (listed, "path")) == 0)
      return known->pdata[i];
  return NULL;
}

/* Returns: (nullable): the one of @known that stands for the same table or file as @listed. One
 * that is listed itself, in another letter case, is another file. */
static const MrDatastore *
find_known (const GPtrArray *known, const GPtrArray *all_listed, const MrDatastore *listed)
{
  int index = mr_name_find (known, get_resource, get_resource (listed));
  int rival;

  if (mr_object_get (listed, "path") != NULL)
    return find_known_part (known, listed);
  /* A file's resource may leave out its extension. */
  if (index < 0)
    index = mr_name_find (known, get_resource, mr_datastore_get_short_name (listed));
  if (index < 0)
    return NULL;
  rival = mr_name_find (all_listed, get_resource, get_resource (known->pdata[index]));
  return rival < 0 || all_listed->pdata[rival] == listed ? known->pdata[index] : NULL;
}

static MrDatastore *
copy_as (const MrDatastore *datastore, const char *name, const char *resource)
{
  MrDatastore *copy = mr_object_copy (datastore);

  mr_set_string (&copy->object.name, name);
  mr_properties_set (copy->object.properties, "resource",
                     g_str_equal (resource, mr_datastore_get_short_name (copy)) ? NULL : resource);
  return copy;
}

static GPtrArray *
browse (MrSession *session, const MrProject *project, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) listed = session->driver->list (session, pattern, error);
  g_autoptr (GPtrArray) known =
      mr_project_match_datastores (project, session->location->connection, NULL);
  g_autoptr (GPtrArray) taken = g_ptr_array_new ();
  GPtrArray *found;

  if (listed == NULL)
    return NULL;
  g_ptr_array_extend (taken, known, NULL, NULL);
  g_ptr_array_extend (taken, listed, NULL, NULL);

  found = g_ptr_array_new_with_free_func (mr_object_unref);
  for (guint i = 0; i < listed->len; i++)
    {
      const MrDatastore *each = listed->pdata[i];
      const MrDatastore *own = find_known (known, listed, each);
      g_autofree char *name = NULL;

      /* The user may have given its name to something else. */
      if (own == NULL
          && mr_project_find (project, MR_OBJECT_DATASTORE, each->object.name, NULL) != NULL)
        name = mr_name_make_unique (taken, mr_object_get_name, each->object.name);
      g_ptr_array_add (found, name != NULL ? copy_as (each, name, get_resource (each))
                                           : mr_object_ref (own != NULL ? own : each));
    }
  return found;
}

GPtrArray *
mr_reverse_browse (const MrProject *project, const char *connection, const char *context,
                   const char *pattern, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrSession) session = open_session (project, connection, context, cancellable, error);

  return session != NULL ? browse (session, project, pattern, error) : NULL;
}

static gboolean
holds_name (const GPtrArray *datastores, const char *name)
{
  for (guint i = 0; i < datastores->len; i++)
    if (g_str_equal (mr_object_get_name (datastores->pdata[i]), name))
      return TRUE;
  return FALSE;
}

/* Adds @datastore, and those that come of the same resource. */
static gboolean
describe_family (MrSession *session, const MrProject *project, const MrDatastore *datastore,
                 MrReversal *reversal, GError **error)
{
  g_autoptr (GPtrArray) others =
      mr_project_match_datastores (project, session->location->connection, NULL);
  g_autoptr (GPtrArray) taken = g_ptr_array_new ();
  g_autoptr (GPtrArray) family = NULL;

  g_ptr_array_extend (taken, others, NULL, NULL);
  g_ptr_array_extend (taken, reversal->datastores, NULL, NULL);
  family = session->driver->describe_family (session, datastore, taken, error);
  if (family == NULL)
    return FALSE;
  for (guint i = 0; i < family->len; i++)
    if (!holds_name (reversal->datastores, mr_object_get_name (family->pdata[i])))
      g_ptr_array_add (reversal->datastores, mr_object_ref (family->pdata[i]));
  return holds_name (family, datastore->object.name)
         || mr_fail (error, MR_ERROR_NOT_FOUND, _ ("No document has its rows any longer."));
}

/* What keeps a file or a message from being read may be one of the datastore's properties. */
static gboolean
may_be_misread (const MrDriver *driver, const GError *cause)
{
  return driver->syntax == NULL
         && (cause->code == MR_ERROR_SYNTAX || cause->code == MR_ERROR_DAMAGED
             || cause->code == MR_ERROR_MISFIT || cause->code == MR_ERROR_REFUSED);
}

/* A remedy that is to set a property needs a datastore to set it on, if only one without columns.
 */
static void
note_failure (const MrSession *session, const MrProject *project, const MrDatastore *datastore,
              const GError *cause, MrReversal *reversal)
{
  const char *name = datastore->object.name;
  gboolean kept = may_be_misread (session->driver, cause)
                  && mr_object_check_name (MR_OBJECT_DATASTORE, name, NULL)
                  && mr_project_get (project, MR_OBJECT_DATASTORE, name) == NULL;

  if (kept)
    g_ptr_array_add (reversal->datastores, mr_object_ref (datastore));
  g_ptr_array_add (reversal->failures,
                   g_strdup_printf (kept ? _ ("“%s” has no columns until you reverse it again. %s")
                                         : _ ("“%s” was not read in. %s"),
                                    name, cause->message));
}

static gboolean
describe_one (MrSession *session, const MrProject *project, const MrDatastore *datastore,
              MrReversal *reversal, GError **error)
{
  const char *name = datastore->object.name;
  g_autoptr (GError) cause = NULL;
  MrDatastore *described = NULL;

  if (holds_name (reversal->datastores, name))
    return TRUE;
  if (is_generated (datastore))
    described = mr_object_ref (datastore);
  else if (mr_object_check_name (MR_OBJECT_DATASTORE, name, &cause))
    {
      if (session->driver->describe_family == NULL)
        described = session->driver->describe (session, datastore, TRUE, &cause);
      else if (describe_family (session, project, datastore, reversal, &cause))
        return TRUE;
    }
  /* A drop folder is often empty. */
  if (g_error_matches (cause, MR_ERROR, MR_ERROR_NOT_FOUND) && session->driver->events == NULL
      && datastore->columns->len > 0 && mr_events_find_driver (project, NULL, datastore) != NULL)
    described = mr_object_ref (datastore);

  if (described != NULL)
    g_ptr_array_add (reversal->datastores, described);
  else if (g_error_matches (cause, MR_ERROR, MR_ERROR_NOT_FOUND)
           && mr_project_get (project, MR_OBJECT_DATASTORE, name) == datastore)
    g_ptr_array_add (reversal->gone, g_strdup (name));
  else
    note_failure (session, project, datastore, cause, reversal);
  return mr_check_cancelled (session->cancellable, error);
}

static MrReversal *
describe (MrSession *session, const MrProject *project, const GPtrArray *chosen, GError **error)
{
  g_autoptr (MrReversal) reversal = g_new0 (MrReversal, 1);
  gboolean well = TRUE;

  reversal->datastores = g_ptr_array_new_with_free_func (mr_object_unref);
  reversal->gone = g_ptr_array_new_with_free_func (g_free);
  reversal->failures = g_ptr_array_new_with_free_func (g_free);
  reversal->warnings = g_ptr_array_new_with_free_func (g_free);

  session->warnings = reversal->warnings;
  for (guint i = 0; well && i < chosen->len; i++)
    well = describe_one (session, project, chosen->pdata[i], reversal, error);
  session->warnings = NULL;

  if (well && chosen->len == 1 && reversal->failures->len == 1 && reversal->datastores->len == 0)
    return mr_fail_null (error, MR_ERROR_FAILED, "%s", (char *) reversal->failures->pdata[0]);
  return well ? g_steal_pointer (&reversal) : NULL;
}

MrReversal *
mr_reverse_describe (const MrProject *project, const char *connection, const char *context,
                     const GPtrArray *chosen, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrSession) session = open_session (project, connection, context, cancellable, error);

  return session != NULL ? describe (session, project, chosen, error) : NULL;
}

static gboolean
is_part_of_glob (const GPtrArray *known, const MrDatastore *file)
{
  for (guint i = 0; i < known->len; i++)
    {
      const char *resource = get_resource (known->pdata[i]);

      if (is_glob (resource)
          && (fnmatch (resource, get_resource (file), FNM_CASEFOLD | FNM_PATHNAME) == 0
              || fnmatch (resource, mr_datastore_get_short_name (file), FNM_CASEFOLD) == 0))
        return TRUE;
    }
  return FALSE;
}

/* Adds to @found the datastores that no listing shows: globs, second names, and those that are
 * gone. The files of a glob are not read in one by one, unless one is asked for by name. */
static void
add_unlisted (MrSession *session, const MrProject *project, const char *pattern, GPtrArray *found)
{
  const char *connection = session->location->connection;
  g_autoptr (GPtrArray) known = mr_project_match_datastores (project, connection, NULL);
  g_autoptr (GPtrArray) matching = mr_project_match_datastores (project, connection, pattern);
  gboolean by_name = pattern != NULL && !is_glob (pattern);

  for (guint i = found->len; session->driver->syntax == NULL && !by_name && i-- > 0;)
    if (!g_ptr_array_find (known, found->pdata[i], NULL)
        && is_part_of_glob (known, found->pdata[i]))
      g_ptr_array_remove_index (found, i);
  for (guint i = 0; i < matching->len; i++)
    if (!is_generated (matching->pdata[i]) && !g_ptr_array_find (found, matching->pdata[i], NULL))
      g_ptr_array_add (found, mr_object_ref (matching->pdata[i]));
}

/* Returns: how many of @found are tables of the first one's file, such as a workbook's sheets. */
static guint
count_parts (const GPtrArray *found)
{
  guint n = 0;

  while (n < found->len && mr_object_get (found->pdata[n], "path") != NULL
         && g_str_equal (get_resource (found->pdata[n]), get_resource (found->pdata[0])))
    n++;
  return n;
}

/* Replaces @found with a datastore of @resource for each of those, named after @prefix. */
static gboolean
name_parts (const MrProject *project, const char *prefix, const char *resource, GPtrArray *found,
            GError **error)
{
  g_ptr_array_set_size (found, (int) count_parts (found));
  for (guint i = 0; i < found->len; i++)
    {
      g_autoptr (MrDatastore) part = found->pdata[i];
      const char *path = mr_object_get (part, "path");
      g_autofree char *name = g_strconcat (prefix, "_", path, NULL);
      const MrDatastore *known = mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
      g_autoptr (MrDatastore) blank = mr_object_new (MR_OBJECT_DATASTORE, name);

      mr_properties_set (blank->object.properties, "path", path);
      found->pdata[i] = known != NULL ? copy_as (known, known->object.name, resource)
                                      : copy_as (blank, name, resource);
      if (known != NULL
          && (is_generated (known) || g_strcmp0 (mr_object_get (known, "path"), path) != 0))
        return mr_fail (error, MR_ERROR_EXISTS,
                        _ ("Datastore “%s” stands for “%s” already. Choose another name."),
                        known->object.name, get_resource (known));
    }
  return TRUE;
}

/* Replaces @found with one datastore named @as, or one for each sheet. */
static gboolean
name_as (MrSession *session, const MrProject *project, const char *pattern, const char *as,
         GPtrArray *found, GError **error)
{
  g_autofree char *prefix = g_strconcat (session->location->connection, ".", NULL);
  g_autofree char *name = g_strconcat (g_str_has_prefix (as, prefix) ? "" : prefix, as, NULL);
  const MrDatastore *known = mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
  gboolean glob = session->driver->syntax == NULL && pattern != NULL && is_glob (pattern);
  g_autofree char *resource =
      g_strdup (glob || found->len == 0 ? pattern : get_resource (found->pdata[0]));
  g_autoptr (MrDatastore) blank = mr_object_new (MR_OBJECT_DATASTORE, name);
  MrDatastore *named;

  if (known == NULL && count_parts (found) > 1 && (glob || count_parts (found) == found->len))
    return name_parts (project, name, resource, found, error);
  if (!glob && found->len > 1)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("%u tables or files cannot all be “%s”. Name one, or a glob of files."),
                    found->len, name);
  if (known != NULL
      && (is_generated (known) || (!glob && !mr_name_equal (get_resource (known), resource))))
    return mr_fail (error, MR_ERROR_EXISTS,
                    _ ("Datastore “%s” stands for “%s” already. Choose another name."),
                    known->object.name, get_resource (known));

  named = known != NULL ? copy_as (known, known->object.name, resource)
                        : copy_as (blank, name, resource);
  g_ptr_array_set_size (found, 0);
  g_ptr_array_add (found, named);
  return TRUE;
}

static gboolean
is_about_files (const MrReverseChoices *choices)
{
  return choices->schema != NULL || choices->paths != NULL || choices->encoding != NULL
         || choices->bad_rows != NULL;
}

static gboolean
takes_encoding (const MrDriver *driver, const MrDatastore *datastore)
{
  const MrPropertySpec *specs = mr_properties_get_specs (datastore->object.properties);

  return driver->adapt_property == NULL
         || driver->adapt_property (datastore, mr_property_spec_find (specs, "encoding", NULL))
                != NULL;
}

/* A datastore's properties stay as they are unless @choices has others. */
static void
apply_choices (const MrDriver *driver, const MrReverseChoices *choices, GPtrArray *found)
{
  g_autofree char *pick = choices->paths != NULL ? mr_name_list_format (choices->paths) : NULL;

  for (guint i = 0; is_about_files (choices) && i < found->len; i++)
    {
      MrDatastore *after;

      if (is_generated (found->pdata[i]))
        continue;
      after = mr_object_copy (found->pdata[i]);
      if (choices->schema != NULL)
        mr_properties_set (after->object.properties, "schema", choices->schema);
      if (choices->encoding != NULL && takes_encoding (driver, after))
        mr_properties_set (after->object.properties, "encoding", choices->encoding);
      if (choices->bad_rows != NULL)
        mr_properties_set (after->object.properties, "bad-rows", choices->bad_rows);
      if (pick != NULL)
        mr_properties_set (after->object.properties, "pick", pick);
      mr_object_unref (found->pdata[i]);
      found->pdata[i] = after;
    }
}

MrReversal *
mr_reverse_read_with (const MrProject *project, const char *connection, const char *context,
                      const char *pattern, const MrReverseChoices *choices,
                      GCancellable *cancellable, GError **error)
{
  g_autoptr (MrSession) session = open_session (project, connection, context, cancellable, error);
  g_autoptr (GPtrArray) found = session != NULL ? browse (session, project, pattern, error) : NULL;

  if (found == NULL)
    return NULL;
  if (choices->as == NULL)
    add_unlisted (session, project, pattern, found);
  if (found->len == 0 && (choices->schema == NULL || choices->as == NULL || pattern == NULL))
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("No table or file of connection “%s” matches “%s”. Check the pattern "
                            "and the connection’s URL."),
                         connection, pattern != NULL ? pattern : "*");
  if (is_about_files (choices) && session->driver->describe_family == NULL)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("Connection “%s” holds no files, so it takes no schema, path or encoding."), connection);
  if (choices->as != NULL && !name_as (session, project, pattern, choices->as, found, error))
    return NULL;
  apply_choices (session->driver, choices, found);
  return describe (session, project, found, error);
}

MrReversal *
mr_reverse_read (const MrProject *project, const char *connection, const char *context,
                 const char *pattern, const char *as, GCancellable *cancellable, GError **error)
{
  return mr_reverse_read_with (project, connection, context, pattern, &(MrReverseChoices){ as },
                               cancellable, error);
}
