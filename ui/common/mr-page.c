#include "common/mr-page.h"

#include "base/mr-names.h"

typedef struct
{
  MrDocument *document;
  MrObjectKind kind;
  char *name;
} MrPagePrivate;

enum
{
  PROP_DOCUMENT = 1,
  PROP_KIND,
  PROP_OBJECT_NAME,
  N_PROPS,
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (MrPage, mr_page, ADW_TYPE_BIN)

static MrPagePrivate *
get_private (gpointer self)
{
  return mr_page_get_instance_private (MR_PAGE (self));
}

static void
refresh (MrPage *self)
{
  if (MR_PAGE_GET_CLASS (self)->refresh != NULL
      && (mr_page_get_object (self) != NULL || mr_page_get_kind (self) == MR_OBJECT_MODULE))
    MR_PAGE_GET_CLASS (self)->refresh (self);
}

static void
follow_rename (MrPage *self, MrObjectKind kind, const char *name, const char *new_name)
{
  MrPagePrivate *priv = get_private (self);

  if (kind != priv->kind || !g_str_equal (name, priv->name))
    return;
  mr_set_string (&priv->name, new_name);
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_OBJECT_NAME]);
}

static void
mr_page_constructed (GObject *object)
{
  MrDocument *document = get_private (object)->document;

  G_OBJECT_CLASS (mr_page_parent_class)->constructed (object);
  g_signal_connect_object (document, "renamed", G_CALLBACK (follow_rename), object,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), object, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (refresh), object,
                           G_CONNECT_SWAPPED);
}

static void
mr_page_dispose (GObject *object)
{
  g_signal_handlers_disconnect_by_data (get_private (object)->document, object);
  G_OBJECT_CLASS (mr_page_parent_class)->dispose (object);
}

static void
mr_page_finalize (GObject *object)
{
  g_object_unref (get_private (object)->document);
  g_free (get_private (object)->name);
  G_OBJECT_CLASS (mr_page_parent_class)->finalize (object);
}

static void
mr_page_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id == PROP_DOCUMENT)
    g_value_set_object (value, get_private (object)->document);
  else if (id == PROP_KIND)
    g_value_set_int (value, get_private (object)->kind);
  else
    g_value_set_string (value, get_private (object)->name);
}

static void
mr_page_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROP_DOCUMENT)
    get_private (object)->document = g_value_dup_object (value);
  else if (id == PROP_KIND)
    get_private (object)->kind = g_value_get_int (value);
  else
    get_private (object)->name = g_value_dup_string (value);
}

static void
mr_page_class_init (MrPageClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS;

  object_class->constructed = mr_page_constructed;
  object_class->dispose = mr_page_dispose;
  object_class->finalize = mr_page_finalize;
  object_class->get_property = mr_page_get_property;
  object_class->set_property = mr_page_set_property;

  properties[PROP_DOCUMENT] = g_param_spec_object ("document", NULL, NULL, MR_TYPE_DOCUMENT, flags);
  properties[PROP_KIND] = g_param_spec_int ("kind", NULL, NULL, 0, MR_N_OBJECT_KINDS - 1, 0, flags);
  properties[PROP_OBJECT_NAME] = g_param_spec_string ("object-name", NULL, NULL, NULL, flags);
  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
mr_page_init (MrPage *self)
{
}

gpointer
mr_page_new (GType type, MrDocument *document, MrObjectKind kind, const char *name)
{
  MrPage *self = g_object_new (type, "document", document, "kind", kind, "object-name", name, NULL);

  refresh (self);
  return self;
}

MrDocument *
mr_page_get_document (MrPage *self)
{
  return get_private (self)->document;
}

MrObjectKind
mr_page_get_kind (MrPage *self)
{
  return get_private (self)->kind;
}

const char *
mr_page_get_name (MrPage *self)
{
  return get_private (self)->name;
}

gconstpointer
mr_page_get_object (MrPage *self)
{
  MrPagePrivate *priv = get_private (self);

  return mr_project_get (mr_document_get_project (priv->document), priv->kind, priv->name);
}

void
mr_page_reveal (MrPage *self, const char *component, int item)
{
  if (MR_PAGE_GET_CLASS (self)->reveal != NULL)
    MR_PAGE_GET_CLASS (self)->reveal (self, component, item);
}

gboolean
mr_page_can_accept (MrPage *self)
{
  return MR_PAGE_GET_CLASS (self)->accept != NULL;
}

void
mr_page_accept (MrPage *self, const MrDrag *drag)
{
  g_return_if_fail (mr_page_can_accept (self));

  MR_PAGE_GET_CLASS (self)->accept (self, drag);
}
