package images

import "context"

// KafkaVersion is that of the client with which Newest was built.
const KafkaVersion = "3.9.0"

// Kafka has the broker's jars in lib/, under its working directory.
func Kafka(ctx context.Context) (Image, error) {
	dir, err := assemble(ctx, "kafka-"+KafkaVersion, map[string]jars{"lib": {
		Artifacts: []string{"org.apache.kafka:kafka_2.13:" + KafkaVersion, "org.slf4j:slf4j-simple:1.7.36"},
		Without:   []string{"io.netty:*", "ch.qos.logback:*"},
	}})
	if err != nil {
		return Image{}, err
	}
	image := withPrograms("kafka")
	image.WorkingDir = "/opt/kafka"
	image.Host[image.WorkingDir] = dir
	return image, image.addJava()
}
