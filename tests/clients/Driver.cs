// Makes the calls of the shared scenarios. drivers.py describes the lines that it reads and writes.
// Values go in and out through the models' typed properties, as they do in a game.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Net.Http;
using System.Reflection;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Laurels;
using Fields = System.Collections.Generic.Dictionary<string, object>;

static class Driver
{
    const BindingFlags AnyCase = BindingFlags.Public | BindingFlags.Instance | BindingFlags.IgnoreCase;
    static readonly List<object> Handles = new List<object>();
    static readonly Dictionary<object, List<string>> Disconnects = new Dictionary<object, List<string>>();

    static void Main()
    {
        // It writes 1.5 as 1,5.
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.CurrentCulture = new CultureInfo("de-DE");
        Console.InputEncoding = Console.OutputEncoding = new UTF8Encoding(false);
        for (string line; (line = Console.ReadLine()) != null;) Console.WriteLine(Json.Write(Answer(line)));
    }

    static Fields Answer(string line)
    {
        var call = (Fields)Json.Parse(line);
        try
        {
            object target = call["on"] == null ? null : Handles[(int)(long)call["on"]];
            object result = Run(target, (string)call["verb"], (List<object>)call["args"], (Fields)call["options"])
                .GetAwaiter().GetResult();
            if (!(result is IDisposable || result is Board)) return new Fields { ["result"] = Plain(result) };
            Handles.Add(result);
            return new Fields { ["handle"] = Handles.Count - 1 };
        }
        catch (Exception thrown)
        {
            Exception failure = thrown is TargetInvocationException ? thrown.InnerException : thrown;
            if (failure is OperationCanceledException) return new Fields { ["cancelled"] = true };
            var error = failure as LaurelsException;
            if (error == null) return new Fields { ["crash"] = failure.ToString() };
            var problem = new Fields { ["code"] = error.Code, ["detail"] = error.Message };
            problem["retry_after_seconds"] = error.RetryAfter?.TotalSeconds;
            return new Fields { ["error"] = problem };
        }
    }

    static async Task<object> Run(object target, string verb, List<object> args, Fields options)
    {
        switch (verb)
        {
            case "connect":
                return Connect((string)args[0], (string)args.ElementAtOrDefault(1), options);
            case "verify_webhook":
                var headers = (Fields)args[2];
                Func<string, string> header = name => headers.ContainsKey(name) ? (string)headers[name] : null;
                return Webhooks.Verify((string)args[0], Encoding.UTF8.GetBytes((string)args[1]), header);
            case "together":
                return await Task.WhenAll(args.Select(each => Run(target, (string)each, new List<object>(), options)));
            case "disconnects":
                return Disconnects[target];
            case "close":
                ((IDisposable)target).Dispose();
                return null;
        }
        object result = Invoke(target, verb, args, options);
        if (verb.StartsWith("live", StringComparison.Ordinal))
        {
            var codes = Disconnects[result] = new List<string>();
            Action<LaurelsException> note = error => codes.Add(error.Code);
            result.GetType().GetProperty("OnDisconnect").SetValue(result, note);
        }
        var task = result as Task;
        if (task == null) return result;
        await task;
        return task.GetType().GetProperty("Result").GetValue(task);
    }

    static LaurelsClient Connect(string url, string key, Fields given)
    {
        var options = new ClientOptions { Key = key };
        if (given.TryGetValue("retries", out object value)) options.Retries = Convert.ToInt32(value);
        if (given.TryGetValue("timeout_seconds", out value)) options.Timeout = Seconds(value);
        if (given.TryGetValue("stall_seconds", out value)) options.StallTimeout = Seconds(value);
        if (given.ContainsKey("older_handler")) options.Handler = WebRequestHandler();
        if (given.TryGetValue("tokens", out value))
        {
            var tokens = new Queue<string>(((List<object>)value).Cast<string>());
            options.RenewToken = _ => Task.FromResult(tokens.Dequeue());
        }
        return new LaurelsClient(url, options);
    }

    // Mono's other handler, which is built on HttpWebRequest as .NET Framework's is.
    static HttpMessageHandler WebRequestHandler()
    {
        Type kind = typeof(HttpClient).Assembly.GetType("System.Net.Http.MonoWebRequestHandler");
        object[] inner = { Activator.CreateInstance(kind, nonPublic: true) };
        const BindingFlags Internal = BindingFlags.NonPublic | BindingFlags.Instance;
        return (HttpMessageHandler)Activator.CreateInstance(typeof(HttpClientHandler), Internal, null, inner, null);
    }

    static object Invoke(object target, string verb, List<object> args, Fields options)
    {
        var cancellation = new CancellationTokenSource();
        if (options.TryGetValue("cancel_after", out object seconds)) cancellation.CancelAfter(Seconds(seconds));
        options.Remove("cancel_after");
        MethodInfo method = target.GetType().GetMethods()
            .Single(each => SnakeCase(each.Name) == verb || SnakeCase(each.Name) == verb + "_async");
        object[] arguments = method.GetParameters().Select(each =>
            each.Position < args.Count ? Typed(args[each.Position], each.ParameterType)
            : each.ParameterType == typeof(CancellationToken) ? cancellation.Token
            : options.Count > 0 ? Typed(options, each.ParameterType) : null).ToArray();
        return method.Invoke(target, arguments);
    }

    static object Typed(object value, Type type)
    {
        if (value == null || type == typeof(object)) return value;
        if (type.IsSubclassOf(typeof(Model)))
        {
            object model = Activator.CreateInstance(type);
            foreach (var field in (Fields)value)
            {
                PropertyInfo property = type.GetProperty(field.Key.Replace("_", ""), AnyCase);
                property.SetValue(model, Typed(field.Value, property.PropertyType));
            }
            return model;
        }
        if (!type.IsInterface)
            return Convert.ChangeType(value, Nullable.GetUnderlyingType(type) ?? type, CultureInfo.InvariantCulture);
        Type[] kinds = type.GetGenericArguments();
        if (value is Fields fields)
        {
            var map = (IDictionary)Activator.CreateInstance(typeof(Dictionary<,>).MakeGenericType(kinds));
            foreach (var field in fields) map[field.Key] = Typed(field.Value, kinds[1]);
            return map;
        }
        var list = (IList)Activator.CreateInstance(typeof(List<>).MakeGenericType(kinds));
        foreach (object item in value as List<object> ?? new List<object> { value }) list.Add(Typed(item, kinds[0]));
        return list;
    }

    static object Plain(object value)
    {
        if (value is Model)
            return value.GetType().GetProperties().ToDictionary(FieldOf, each => Plain(each.GetValue(value)));
        if (value is IDictionary map) return map.Keys.Cast<string>().ToDictionary(key => key, key => Plain(map[key]));
        if (value is IList list) return list.Cast<object>().Select(Plain).ToList();
        return value;
    }

    static string FieldOf(PropertyInfo property)
    {
        Type owner = property.DeclaringType;
        bool isRenamed = property.Name == "Items" || property.Name == "Value"
            || (property.Name == "Id" && owner == typeof(Player));
        return SnakeCase(isRenamed ? owner.Name : property.Name);
    }

    static string SnakeCase(string name) => Regex.Replace(name, "(?<=.)[A-Z]", "_$0").ToLowerInvariant();

    static TimeSpan Seconds(object value) => TimeSpan.FromSeconds(Convert.ToDouble(value));
}
