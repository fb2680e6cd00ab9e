import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/** Runs each SQL script whose path comes on standard input, and answers with a line when its job ends. */
public class RunSql {
  static final Pattern SET = Pattern.compile("SET '(.*)' = '(.*)'");
  static final Pattern END_OF_STATEMENT = Pattern.compile(";\n(?!INSERT|END)");
  static final Configuration client = new Configuration();

  public static void main(String[] args) throws Exception {
    startCluster();
    var paths = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = paths.readLine()) != null; ) {
      var path = line;
      new Thread(() -> System.out.println("ended\t" + path + "\t" + outcomeOf(path))).start();
    }
    Runtime.getRuntime().halt(0);
  }

  static void startCluster() throws Exception {
    var settings = new Configuration();
    for (var host : new String[] {"rest.bind-address", "rest.address", "jobmanager.bind-host"})
      settings.setString(host, "127.0.0.1");
    settings.setString("rest.bind-port", "0");
    var cluster = new MiniCluster(
        new MiniClusterConfiguration.Builder().setConfiguration(settings).setNumSlotsPerTaskManager(32).build());
    cluster.start();
    client.setString("execution.target", "remote");
    client.setString("rest.address", "127.0.0.1");
    client.setString("rest.port", "" + cluster.getRestAddress().get().getPort());
    client.setString("restart-strategy.type", "none");
    // To split generated code into short methods pays only in a long job.
    client.setString("table.generated-code.max-length", "30000");
    // Neither may influence a result.
    client.setString("parallelism.default", "2");
    client.setString("table.local-time-zone", "Asia/Kathmandu");
  }

  static String outcomeOf(String path) {
    try {
      submit(Files.readString(Path.of(path))).await();
      return "";
    } catch (Throwable error) {
      var causes = new StringBuilder();
      for (var cause = error; cause != null; cause = cause.getCause()) causes.append(cause).append(' ');
      return causes.toString().replaceAll("\\s+", " ");
    }
  }

  /** Flink's planner is not made for several threads. */
  static synchronized TableResult submit(String script) {
    var flink = TableEnvironment.create(client.clone());
    TableResult result = null;
    for (var statement : END_OF_STATEMENT.split(script.replaceFirst("^--.*", ""))) {
      var setting = SET.matcher(statement.strip());
      if (setting.matches()) flink.getConfig().set(setting.group(1), setting.group(2));
      else result = flink.executeSql(statement);
    }
    return result;
  }
}
