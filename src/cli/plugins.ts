import { Option } from 'commander'
import { importPlugin } from '../api/plugins/load.ts'

export interface PluginFlags {
  readonly plugin?: readonly string[]
}

export const pluginOption = () =>
  new Option(
    '--plugin <module>',
    'a file or package that adds a protocol, format, sink or agent; may be repeated',
  ).argParser((module: string, earlier: string[] = []) => [...earlier, module])

/** The flags as options for `load`. */
export const pluginsIn = async ({ plugin = [] }: PluginFlags) => ({
  plugins: await Promise.all([...new Set(plugin)].map(importPlugin)),
})
