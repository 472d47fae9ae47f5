#include "drivers/document/mr-flat-columns.h"
#include "drivers/document/mr-flatten.h"
#include "drivers/document/mr-survey.h"
#include "drivers/document/mr-xsd.h"
#include "drivers/file/mr-document-files.h"

static gboolean
survey_file (MrSession *session, MrDocumentParser *parser, MrDocumentSource *source,
             const char *path, GError **error)
{
  gboolean well = TRUE, last = FALSE;

  if (!mr_document_source_open (source, path, error))
    return FALSE;
  parser->begin (parser, source->flags);
  while (well && !last)
    {
      gssize length = mr_check_cancelled (session->cancellable, error)
                          ? mr_document_source_read (source, &last, error)
                          : -1;

      well = length >= 0 && parser->feed (parser, source->piece, (gsize) length, last, error);
    }
  return mr_document_source_close (source, well, error);
}

/* Reads all of @paths, as the first of @family has them. */
static MrSurvey *
survey_files (MrSession *session, const GPtrArray *family, const GPtrArray *paths,
              MrDocumentFormat *out_format, GError **error)
{
  g_autofree MrDocumentSource *source = g_new0 (MrDocumentSource, 1);
  g_autoptr (MrSurvey) survey = NULL;
  g_autoptr (MrXsd) schema = NULL;
  MrFileOptions options;

  if (!mr_file_options_init (&options, family->pdata[0], error)
      || !mr_document_files_prepare (session->location->home, family->pdata[0], paths, out_format,
                                     &schema, error))
    return NULL;
  source->options = &options;
  source->schema = schema;
  survey = mr_survey_new (*out_format, schema, family);
  for (guint i = 0; i < paths->len; i++)
    if (!survey_file (session, mr_survey_get_parser (survey), source, paths->pdata[i], error))
      return NULL;
  return g_steal_pointer (&survey);
}

static MrSurvey *
survey_alone (MrSession *session, const MrDatastore *known, const GPtrArray *paths,
              MrDocumentFormat *out_format, GError **error)
{
  g_autoptr (GPtrArray) family = g_ptr_array_new ();

  g_ptr_array_add (family, (gpointer) known);
  return survey_files (session, family, paths, out_format, error);
}

GPtrArray *
mr_document_describe_family (MrSession *session, const MrDatastore *known, const GPtrArray *others,
                             const GPtrArray *paths, GError **error)
{
  g_autoptr (GPtrArray) family = mr_family_find (known, others);
  g_autoptr (MrDatastore) head = mr_object_copy (family->pdata[0]);
  g_autoptr (MrSurvey) survey = NULL;
  MrDocumentFormat format;

  /* What was chosen for one member holds for all. */
  for (const char *const *name =
           (const char *const[]){ "resource", "schema", "pick", "encoding", "bad-rows", NULL };
       *name != NULL; name++)
    if (mr_object_get (known, *name) != NULL)
      mr_properties_set (head->object.properties, *name, mr_object_get (known, *name));
  family->pdata[0] = head;
  survey = survey_files (session, family, paths, &format, error);
  return survey != NULL ? mr_flatten (mr_survey_finish (survey), format, family, others,
                                      session->warnings, error)
                        : NULL;
}

/* There is no header to check: only reading shows what a document lacks. */
MrDatastore *
mr_document_describe (MrSession *session, const MrDatastore *known, const GPtrArray *paths,
                      GError **error)
{
  g_autoptr (MrXsd) schema = NULL;
  MrDocumentFormat format;

  return mr_document_files_prepare (session->location->home, known, paths, &format, &schema, error)
             ? mr_object_copy (known)
             : NULL;
}

MrDatastore *
mr_document_describe_target (MrSession *session, const MrDatastore *known, const GPtrArray *paths,
                             GError **error)
{
  MrDocumentFormat format;
  g_autoptr (MrSurvey) survey = survey_alone (session, known, paths, &format, error);

  return survey != NULL
             ? mr_flat_columns_for_target (mr_survey_finish (survey), format, known, error)
             : NULL;
}

MrDatastore *
mr_document_widen (MrSession *session, const MrDatastore *known, const GPtrArray *paths,
                   GError **error)
{
  MrDocumentFormat format;
  g_autoptr (MrSurvey) survey = survey_alone (session, known, paths, &format, error);

  return survey != NULL ? mr_flat_columns_widen (mr_survey_finish (survey), format, known) : NULL;
}
