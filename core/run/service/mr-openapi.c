/* How a service describes itself. The descriptions are for programs, and so are not translated. */
#include "base/mr-quoting.h"
#include "mr-config.h"
#include "run/service/mr-service-query.h"

/* Appends @form, with each ' as a double quote, each %s as a JSON string, each %u as a number, and
 * each %r as it is. */
static void
put (GString *out, const char *form, ...)
{
  va_list arguments;

  va_start (arguments, form);
  for (const char *p = form; *p != '\0'; p++)
    if (*p != '%')
      g_string_append_c (out, *p == '\'' ? '"' : *p);
    else if (*++p == 's')
      mr_json_append_text (out, va_arg (arguments, const char *));
    else if (*p == 'u')
      g_string_append_printf (out, "%u", va_arg (arguments, guint));
    else
      g_string_append (out, va_arg (arguments, const char *));
  va_end (arguments);
}

static const char *
spell_flag (gboolean flag)
{
  return flag ? "true" : "false";
}

/* The members of a schema. */
static void
put_type (GString *out, MrKind kind)
{
  static const char *const types[MR_KIND_INTERVAL + 1] = {
    [MR_KIND_BOOLEAN] = "'type':'boolean'",
    [MR_KIND_INTEGER] = "'type':'integer','format':'int64'",
    [MR_KIND_DECIMAL] = "'type':'number'",
    [MR_KIND_FLOAT] = "'type':'number','format':'double'",
    [MR_KIND_DATE] = "'type':'string','format':'date'",
    [MR_KIND_UUID] = "'type':'string','format':'uuid'",
  };

  put (out, types[kind] != NULL ? types[kind] : "'type':'string'");
}

static void
put_filters (GString *out, const MrColumn *column)
{
  for (const MrFilterSpec *spec = mr_filter_get_specs (); spec->name != NULL; spec++)
    {
      g_autofree char *name = g_strconcat (column->name, ".", spec->name, NULL);
      g_autofree char *help = g_strdup_printf ("Only rows where %s %s.", column->name, spec->help);

      if (g_str_equal (spec->name, "like") && column->type.kind != MR_KIND_TEXT)
        continue;
      put (out, ",{'name':%s,'in':'query','description':%s,'schema':{", name, help);
      put_type (out, spec->sql == NULL                    ? MR_KIND_BOOLEAN
                     : g_str_has_suffix (spec->sql, "IN") ? MR_KIND_TEXT
                                                          : column->type.kind);
      put (out, "}}");
    }
}

#define FAILURE "'default':{'$ref':'#/components/responses/Failure'}"
#define ROW "{'$ref':'#/components/schemas/Row'}"

static void
put_read (GString *out, const MrService *self)
{
  static const char *const options[][3] = {
    { "_columns", "string", "The columns to give, separated by commas." },
    { "_order", "string", "The columns to sort by, each as NAME or NAME.desc." },
    { "_nulls_low", "boolean", "Sorts NULL below all values, rather than above." },
    { "_offset", "integer", "Rows to pass over." },
    { "_after", "string", "The place after which a page starts, from the link to it." },
    { "_fresh", "boolean", "Refuses stale data that the service would allow." },
    { "_spreadsheet", "boolean", "Writes CSV so that no spreadsheet takes text for a formula." },
  };

  put (out,
       "'get':{'operationId':'list','summary':'Read rows','parameters':[{'name':'_limit','in':"
       "'query','description':'Rows in a page.','schema':{'type':'integer','minimum':1,"
       "'maximum':%u}}",
       self->max_rows);
  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    put (out, ",{'name':%s,'in':'query','description':%s,'schema':{'type':%s}}", options[i][0],
         options[i][2], options[i][1]);
  for (guint i = 0; i < self->shown->columns->len; i++)
    put_filters (out, self->shown->columns->pdata[i]);
  put (out, "],'responses':{'200':{'description':'A page of rows.','headers':{"
            "'Millrace-As-Of':{'description':'The time of data that is stale.','schema':{'type':"
            "'string','format':'date-time'}},"
            "'Link':{'description':'The next page, unless the reply is streamed.','schema':{"
            "'type':'string'}}},'content':{"
            "'application/json':{'schema':{'$ref':'#/components/schemas/Page'}},"
            "'application/xml':{'schema':{'type':'string'}},"
            "'text/csv':{'schema':{'type':'string'}}}}," FAILURE "}}");
}

static void
put_write (GString *out, const MrService *self, const char *method, const char *verb)
{
  gboolean inserts = g_str_equal (method, "post");

  put (out, ",%s:{'operationId':%s,'parameters':[", method, verb);
  for (guint i = 0; !inserts && i < self->key->len; i++)
    {
      const MrColumn *column = self->key->pdata[i];
      g_autofree char *name = g_strconcat (column->name, ".eq", NULL);

      put (out, "%r{'name':%s,'in':'query','required':true,'schema':{", i > 0 ? "," : "", name);
      put_type (out, column->type.kind);
      put (out, "}}");
    }
  put (out, "],");
  if (!g_str_equal (method, "delete"))
    put (out, "'requestBody':{'required':true,'content':{'application/json':{'schema':" ROW "}}},");
  put (out,
       "'responses':{%s:{'description':'The change is committed.','content':{'application/json':{"
       "'schema':{'type':'object','properties':{'changed':{'type':'integer'}}}}}}," FAILURE "}}",
       inserts ? "201" : "200");
}

static void
put_schemas (GString *out, const MrService *self)
{
  put (out, "'schemas':{'Row':{'type':'object','additionalProperties':false,'properties':{");
  for (guint i = 0; i < self->shown->columns->len; i++)
    {
      const MrColumn *column = self->shown->columns->pdata[i];
      g_autofree char *type = mr_type_to_string (column->type);

      put (out, "%r%s:{", i > 0 ? "," : "", column->name);
      put_type (out, column->type.kind);
      put (out, ",'nullable':%r,'description':%s}", spell_flag (!column->required),
           column->description != NULL ? column->description : type);
    }
  put (out, "}},'Page':{'type':'object','required':['rows','count','more','next'],'properties':{"
            "'as_of':{'type':'string','format':'date-time'},'rows':{'type':'array','items':" ROW
            "},'count':{'type':'integer'},'more':{'type':'boolean'},'next':{'type':'string',"
            "'nullable':true}}}}");
}

void
mr_service_append_openapi (const MrService *self, GString *out)
{
  g_autofree char *path = g_strconcat (MR_SERVICE_PATH, self->name, NULL);
  const char *description = mr_object_get (self->mapping, "description");

  put (out,
       "{'openapi':'3.0.3','info':{'title':%s,'description':%s,'version':%s},'security':[{"
       "'token':[]}],'paths':{%s:{",
       self->name, description != NULL ? description : "", MR_VERSION, path);
  put_read (out, self);
  if (self->writes)
    put_write (out, self, "post", "insert");
  if (self->writes && self->key->len > 0)
    {
      put_write (out, self, "patch", "update");
      put_write (out, self, "delete", "delete");
    }
  put (out, "}},'components':{'securitySchemes':{'token':{'type':'http','scheme':'bearer'}},"
            "'responses':{'Failure':{'description':'What went wrong.','content':{"
            "'application/json':{'schema':{'type':'object','required':['error'],'properties':{"
            "'error':{'type':'string'}}}}}}},");
  put_schemas (out, self);
  put (out, "}}\n");
}

void
mr_service_append_columns (const MrService *self, GString *out)
{
  put (
      out, "{'max_rows':%u,'timeout':%u,'writes':%r,'columns':[", self->max_rows,
      (guint) (self->time_limit / G_TIME_SPAN_SECOND + (self->time_limit % G_TIME_SPAN_SECOND > 0)),
      spell_flag (self->writes));
  for (guint i = 0; i < self->shown->columns->len; i++)
    {
      const MrColumn *column = self->shown->columns->pdata[i];
      g_autofree char *type = mr_type_to_string (column->type);

      put (out, "%r\n{'name':%s,'type':%s,'required':%r,'key':%r}", i > 0 ? "," : "", column->name,
           type, spell_flag (column->required),
           spell_flag (g_ptr_array_find (self->key, column, NULL)));
    }
  put (out, "\n]}\n");
}
