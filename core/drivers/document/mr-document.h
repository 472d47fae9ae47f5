/* XML and JSON as one kind of thing: named nodes within nodes, some of which have a value. */
#pragma once

#include "base/mr-error.h"

#define MR_DOCUMENT_MAX_DEPTH 100
#define MR_DOCUMENT_MAX_VALUE 8000000
#define MR_DOCUMENT_MAX_ROW ((gsize) 32 * 1024 * 1024)
#define MR_DOCUMENT_MAX_COLUMNS 2000

/* The name of the items of an array that is itself an item. No key is taken for it. */
#define MR_DOCUMENT_ITEM "\xff"
/* The attribute that names an element's type. No other name has a colon. */
#define MR_DOCUMENT_XSI_TYPE "xsi:type"
#define MR_XSI_NAMESPACE "http://www.w3.org/2001/XMLSchema-instance"

typedef enum
{
  MR_DOCUMENT_XML,
  MR_DOCUMENT_JSON,
  MR_DOCUMENT_JSON_LINES, /* unlike JSON, it may hold no value at all */
} MrDocumentFormat;

typedef enum
{
  MR_PARSE_PLAIN = 0,
  MR_PARSE_VALIDATED = 1 << 0, /* these very bytes have passed the schema before */
  MR_PARSE_DECODED = 1 << 1,   /* they are UTF-8, whatever the document declares */
} MrParseFlags;

typedef struct _MrXsd MrXsd;

typedef struct
{
  const char *local;
  const char *space; /* the namespace, or "" */
  gboolean is_attribute;
} MrNodeName;

typedef enum
{
  MR_TOKEN_NULL,
  MR_TOKEN_TEXT, /* of XML, which does not say what it is */
  MR_TOKEN_STRING,
  MR_TOKEN_NUMBER,
  MR_TOKEN_BOOLEAN,
  MR_TOKEN_OBJECT,
  MR_TOKEN_ARRAY,
} MrTokenKind;

typedef struct
{
  MrTokenKind kind;
  const char *text;
  gsize length;
} MrToken;

/* What a parser calls. The top node is an XML document, or each record of a JSON one. The items of
 * an array are so many nodes with its name. An implementation embeds this as its first member. */
typedef struct _MrDocumentSink MrDocumentSink;
struct _MrDocumentSink
{
  /* @name is NULL for the top node. */
  gboolean (*open) (MrDocumentSink *self, const MrNodeName *name, GError **error);
  /* Closes the innermost node. @value is NULL if that has only other nodes in it. */
  gboolean (*close) (MrDocumentSink *self, const MrToken *value, GError **error);
  /* Comes first for a member of a JSON object that is null, an object or an array; for null,
   * nothing follows. Returns: whether to give it as one node, whose value is its JSON text. */
  gboolean (*announce) (MrDocumentSink *self, const MrNodeName *name, MrTokenKind kind);
};

/* Reads document after document, each in pieces. */
typedef struct _MrDocumentParser MrDocumentParser;
struct _MrDocumentParser
{
  void (*begin) (MrDocumentParser *self, MrParseFlags flags);
  /* A message starts with "line N: ". After one, only begin() and free() may follow. */
  gboolean (*feed) (MrDocumentParser *self, const char *bytes, gsize length, gboolean last,
                    GError **error);
  void (*free) (MrDocumentParser *self);
  /* For the sink, while it is being called. */
  gint64 (*get_line) (MrDocumentParser *self);
};

/* @sink must outlive the result. @schema (nullable) is for XML. */
MrDocumentParser *mr_document_parser_new (MrDocumentFormat format, MrXsd *schema,
                                          MrDocumentSink *sink);

static inline void
mr_document_parser_free (MrDocumentParser *self)
{
  self->free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrDocumentParser, mr_document_parser_free)

/* Both set MR_ERROR_LIMIT. Returns: FALSE. */
gboolean mr_document_fail_deep (GError **error);
gboolean mr_document_fail_long (GError **error);

/* @self without the white space around it. */
static inline MrToken
mr_token_trim (MrToken self)
{
  while (self.length > 0 && g_ascii_isspace (*self.text))
    {
      self.text++;
      self.length--;
    }
  while (self.length > 0 && g_ascii_isspace (self.text[self.length - 1]))
    self.length--;
  return self;
}
