core_sources += files('mr-rabbitmq-consumer.c', 'mr-rabbitmq-form.c', 'mr-rabbitmq-link.c', 'mr-rabbitmq-publisher.c', 'mr-rabbitmq.c')
