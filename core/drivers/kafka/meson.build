core_sources += files('mr-kafka-consumer.c', 'mr-kafka-form.c', 'mr-kafka-link.c', 'mr-kafka-producer.c', 'mr-kafka.c')
