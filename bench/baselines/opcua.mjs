// A bare node-opcua client, which prints each change as a line of JSON. Its arguments are a URL and a count of nodes.
import opcua from 'node-opcua-client'

const [url, count] = process.argv.slice(2)
opcua.setWarningLogger(() => {})
const client = opcua.OPCUAClient.create({ endpointMustExist: false })
await client.connect(url)
const session = await client.createSession()
const subscription = await session.createSubscription2({
  requestedPublishingInterval: 100,
  publishingEnabled: true,
})
for (let first = 0; first < count; first += 1000) {
  const names = Array.from({ length: Math.min(1000, count - first) }, (_, i) => `n${first + i}`)
  const items = names.map((name) => ({ nodeId: `ns=2;s=${name}` }))
  const parameters = { samplingInterval: 0, queueSize: 1000 }
  const group = opcua.ClientMonitoredItemGroup.create(
    subscription,
    items,
    parameters,
    opcua.TimestampsToReturn.Both,
  )
  group.on('changed', (_, { value, sourceTimestamp }, i) =>
    process.stdout.write(`${JSON.stringify({ timestamp: +sourceTimestamp, [names[i]]: value.value })}\n`),
  )
}
