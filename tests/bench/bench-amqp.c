/* The benchmark's own client of RabbitMQ, as Python's is too slow to measure against.
 *
 *   bench-amqp PORT QUEUE publish FILE   sends the parts of FILE between NULs, each with an id
 *   bench-amqp PORT QUEUE drain COUNT    acknowledges so many messages, and does nothing else
 *   bench-amqp PORT QUEUE keep COUNT     first validates each by sales.xsd and commits it to
 * peer.db, once for each id, but makes no rows of it */
#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <glib.h>
#include <libxml/xmlschemas.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

/* As the runner has them. */
#define PREFETCH 4000
#define PORTION 2000

static gboolean
publish (amqp_connection_state_t state, amqp_bytes_t queue, const char *path)
{
  FILE *file = fopen (path, "rbe");
  gboolean sent = file != NULL;
  g_autofree char *body = NULL;
  size_t room = 0;

  while (sent && getdelim (&body, &room, '\0', file) > 0)
    {
      g_autofree char *id = g_uuid_string_random ();
      amqp_basic_properties_t properties = {
        AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_MESSAGE_ID_FLAG,
        .delivery_mode = AMQP_DELIVERY_PERSISTENT,
        .message_id = amqp_cstring_bytes (id),
      };

      sent = amqp_basic_publish (state, 1, amqp_empty_bytes, queue, FALSE, FALSE, &properties,
                                 amqp_cstring_bytes (body))
             == AMQP_STATUS_OK;
    }
  g_clear_pointer (&file, fclose);
  return sent;
}

typedef struct
{
  xmlSchemaValidCtxtPtr validator;
  xmlParserCtxtPtr parser;
  sqlite3 *db;
  sqlite3_stmt *insert;
} Keeper;

/* It lasts as long as the program. */
static Keeper *
open_keeper (void)
{
  static Keeper self;

  self.validator = xmlSchemaNewValidCtxt (xmlSchemaParse (xmlSchemaNewParserCtxt ("sales.xsd")));
  self.parser = xmlCreatePushParserCtxt (&(xmlSAXHandler){ .initialized = XML_SAX2_MAGIC }, NULL,
                                         NULL, 0, NULL);
  sqlite3_open ("peer.db", &self.db);
  sqlite3_exec (self.db, "PRAGMA journal_mode = WAL; CREATE TABLE kept (id UNIQUE, body); BEGIN",
                NULL, NULL, NULL);
  sqlite3_prepare_v2 (self.db, "INSERT OR IGNORE INTO kept VALUES (?, ?)", -1, &self.insert, NULL);
  return &self;
}

static gboolean
keep (Keeper *self, amqp_bytes_t id, amqp_bytes_t body, gboolean commits)
{
  xmlSchemaSAXPlugPtr plug;
  gboolean valid;

  xmlCtxtResetPush (self->parser, NULL, 0, NULL, NULL);
  plug = xmlSchemaSAXPlug (self->validator, &self->parser->sax, &self->parser->userData);
  valid = xmlParseChunk (self->parser, body.bytes, (int) body.len, TRUE) == 0
          && xmlSchemaIsValid (self->validator) == 1;
  xmlSchemaSAXUnplug (plug);
  sqlite3_reset (self->insert);
  sqlite3_bind_blob64 (self->insert, 1, id.bytes, id.len, SQLITE_STATIC);
  sqlite3_bind_blob64 (self->insert, 2, body.bytes, body.len, SQLITE_STATIC);
  return valid && sqlite3_step (self->insert) == SQLITE_DONE
         && (!commits || sqlite3_exec (self->db, "COMMIT; BEGIN", NULL, NULL, NULL) == SQLITE_OK);
}

/* @keeper may be NULL. */
static gboolean
drain (amqp_connection_state_t state, amqp_bytes_t queue, gint64 count, Keeper *keeper)
{
  amqp_basic_qos (state, 1, 0, PREFETCH, FALSE);
  amqp_basic_consume (state, 1, queue, amqp_empty_bytes, FALSE, FALSE, TRUE, amqp_empty_table);
  for (gint64 n = 1; n <= count; n++)
    {
      gboolean ends_portion = n % PORTION == 0 || n == count;
      amqp_envelope_t envelope;

      amqp_maybe_release_buffers (state);
      if (amqp_consume_message (state, &envelope, NULL, 0).reply_type != AMQP_RESPONSE_NORMAL
          || (keeper != NULL
              && !keep (keeper, envelope.message.properties.message_id, envelope.message.body,
                        ends_portion)))
        return FALSE;
      if (ends_portion)
        amqp_basic_ack (state, 1, envelope.delivery_tag, TRUE);
      amqp_destroy_envelope (&envelope);
    }
  return TRUE;
}

int
main (int argc, char **argv)
{
  amqp_connection_state_t state = amqp_new_connection ();
  amqp_socket_t *socket = amqp_tcp_socket_new (state);
  gboolean done =
      argc == 5
      && amqp_socket_open (socket, "127.0.0.1", (int) g_ascii_strtoll (argv[1], NULL, 10)) == 0
      && amqp_login (state, "/", 0, AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN, "guest",
                     "guest")
                 .reply_type
             == AMQP_RESPONSE_NORMAL
      && amqp_channel_open (state, 1) != NULL
      && (g_str_equal (argv[3], "publish")
              ? publish (state, amqp_cstring_bytes (argv[2]), argv[4])
              : drain (state, amqp_cstring_bytes (argv[2]), g_ascii_strtoll (argv[4], NULL, 10),
                       g_str_equal (argv[3], "keep") ? open_keeper () : NULL))
      && amqp_channel_close (state, 1, AMQP_REPLY_SUCCESS).reply_type == AMQP_RESPONSE_NORMAL;

  if (done)
    amqp_connection_close (state, AMQP_REPLY_SUCCESS);
  amqp_destroy_connection (state);
  return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
