import { startKafka } from '../../../scripts/services/kafka.mjs'
import { startMosquitto } from '../../../scripts/services/mosquitto.mjs'
import { requireProgram } from '../../../scripts/services/service.mjs'

/** One Kafka and one Mosquitto for all system tests, as `inject('kafka')` and `inject('mosquitto')`. */
export default async function setup({ provide }) {
  requireProgram('kcat', 'Get it with "apt-get install kcat" or "brew install kcat".')
  requireProgram(
    'mosquitto_sub',
    'Get it with "apt-get install mosquitto-clients" or "brew install mosquitto".',
  )
  const [mosquitto, kafka] = [await startMosquitto(), await startKafka()]
  provide('mosquitto', { url: mosquitto.url, port: mosquitto.port })
  provide('kafka', { url: kafka.url, port: kafka.port, folder: kafka.folder })
  return () => Promise.all([mosquitto.remove(), kafka.remove()])
}
